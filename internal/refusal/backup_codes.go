package refusal

import "net/http"

// Refusals of a backup and a restore.
var (
	NotABackup      = define("NOT_A_BACKUP", http.StatusUnprocessableEntity, "Give a file that `saipost backup` wrote. If it was compressed or encrypted since, undo that first.")
	BackupTruncated = define("BACKUP_TRUNCATED", http.StatusUnprocessableEntity, "Nothing was restored. Copy the file again, or use another backup.")
	BackupDamaged   = define("BACKUP_DAMAGED", http.StatusUnprocessableEntity, "Nothing was restored. Copy the file again, or use another backup.")
	BackupUnsafe    = define("BACKUP_UNSAFE", http.StatusUnprocessableEntity, "Nothing was restored. The file was changed after `saipost backup` wrote it; use another backup.")
	BackupExists    = define("BACKUP_EXISTS", http.StatusConflict, "A backup replaces no file. Choose a new name, such as one with the date.")
	Interrupted     = define("INTERRUPTED", http.StatusConflict, "Nothing was left half done. Run the command again.")
	HomeOccupied    = define("HOME_OCCUPIED", http.StatusConflict, "Nothing was changed. Name a new folder with --home, or move this one aside and give its keys/ with --keys.")
)

// Unhealthy is the refusal of the health check.
var Unhealthy = define("UNHEALTHY", http.StatusServiceUnavailable, "The office's log has the cause. `saipost check` looks further.")
