package refusal

// WritesStopped is for a file that a failed write or sync has left in a state that only opening it again can tell.
func WritesStopped(path string, cause error) *Error {
	stopped := From(cause).Code.New("%s takes no more writes until the daemon, if one runs, is restarted: %v", path, cause)
	return stopped.WithHint("Check the disk and its free space, restart the daemon if one runs, then try again. " +
		"Reading goes on, and nothing acknowledged is lost.")
}
