package sainote

import (
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/postoffice"
)

// JobNews says what a message is if it tells how a job ended, and is otherwise empty. No sender chooses its words.
func JobNews(item postoffice.Item) string {
	job, refers := envelope.ParseHash(string(item.Ref))
	if item.JobEnded == "" || !refers {
		return ""
	}
	what := "result"
	if item.From == roster.OfficeSender {
		what = "notice"
	}
	return what + ": job " + job.Short() + " " + strings.ToLower(string(item.JobEnded))
}
