package compose

import (
	"fmt"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
)

// JobDetail follows a job's state, and says who has it or what holds it up.
func JobDetail(job postoffice.Job) string {
	switch {
	case job.State == postoffice.Blocked:
		return "by " + blockers(job.BlockedBy)
	case job.State == postoffice.Taken:
		return fmt.Sprintf("by %s, for %s more", job.Worker, when.Rough(time.Until(job.LeaseUntil)+time.Second/2))
	case job.State == postoffice.Open && job.Deaths == 1:
		return "after 1 lease ran out"
	case job.Deaths == postoffice.MaxDeaths, job.State == postoffice.Open && job.Deaths > 0:
		return fmt.Sprintf("after %d leases ran out", job.Deaths)
	case job.State == postoffice.Done, job.State == postoffice.Failed:
		return "by " + job.Worker
	}
	return ""
}

// blockers names first those that will never be done.
func blockers(all []postoffice.Blocker) string {
	const most = 3
	var ended, unfinished []string
	for _, b := range all {
		if b.State.Ended() {
			ended = append(ended, fmt.Sprintf("%s (%s)", b.ID.Short(), b.State))
		} else {
			unfinished = append(unfinished, b.ID.Short())
		}
	}
	named := strings.Join(append(ended, unfinished...)[:min(most, len(all))], ", ")
	if len(all) > most {
		return fmt.Sprintf("%s and %d more", named, len(all)-most)
	}
	return named
}
