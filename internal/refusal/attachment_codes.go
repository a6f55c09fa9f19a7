package refusal

import "net/http"

// Refusals about who a message is for, and about its files.
var (
	NobodyToReach = define("NOBODY_TO_REACH", http.StatusBadRequest,
		"`saipost list show NAME` shows a list's members; `saipost list add NAME SEAT...` adds some.")
	BadAttachment = define("BAD_ATTACHMENT", http.StatusBadRequest,
		"Rename the file, or put the files in one archive and attach that.")
	AttachmentDamaged = define("ATTACHMENT_DAMAGED", http.StatusConflict,
		"Ask its sender to send it again. The operator can look for damage with `saipost check`.")
	FileExists = define("FILE_EXISTS", http.StatusConflict,
		"Saving replaces no file. Give another folder.")
)
