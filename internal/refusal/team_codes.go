package refusal

import "net/http"

// Refusals about lists and jobs.
var (
	UnknownList = define("UNKNOWN_LIST", http.StatusNotFound,
		"`saipost list show` shows the lists; `saipost list add NAME SEAT...` makes one.")
	BadList = define("BAD_LIST", http.StatusBadRequest,
		"A list's name is 1 to 64 letters, digits, dots, dashes and underscores, and is not `all`.")
	ListInUse = define("LIST_IN_USE", http.StatusConflict,
		"`saipost job list --unfinished` shows its jobs. Let them end, or cancel them.")
	ListChanged = define("LIST_CHANGED", http.StatusConflict,
		"Nothing was added. Add the job again, which seals it for the present members.")
	UnknownJob = define("UNKNOWN_JOB", http.StatusNotFound,
		"`saipost job list` shows the jobs that you added, took or may take.")
	StaleLease = define("STALE_LEASE", http.StatusConflict,
		"Stop working on it, as another worker may have it. `saipost job take` gives you the next job.")
	JobEnded = define("JOB_ENDED", http.StatusConflict,
		"Stop working on it. `saipost job show JOB` says how it ended.")
	BadLease = define("BAD_LEASE", http.StatusBadRequest,
		"Give a span such as 90s or 2h, and renew the lease if the work takes longer.")
)
