package faults

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/office"
)

const (
	longLease  = 24 * time.Hour
	briefLease = 100 * time.Millisecond
)

// teamwork has a job lose its first lease and be finished under the second. It leaves another job taken.
// At most one job is open at a time, so each take knows which it is given.
func teamwork() []step {
	return []step{
		{changeList(postoffice.ListChange{Add: []string{"bob", "carol"}}, "bob carol")},
		{addJob("build", postoffice.Open)},
		{addJob("ship", postoffice.Blocked, "build")},
		{take("bob", "build", 1)},
		{reserve("bob", "src/", "go.mod")},
		{loseLease("bob", "build", 1).also(facts{"reserved src/": "", "reserved go.mod": ""})},
		{take("carol", "build", 2), reserve("alice", "docs/")},
		{reserve("carol", "src/retry.go")},
		{finish("carol", "build", 2).also(facts{"job ship": jobFact(postoffice.Open, 0), "reserved src/retry.go": ""})},
		{changeList(postoffice.ListChange{Remove: []string{"carol"}}, "bob")},
		{take("bob", "ship", 1)},
	}
}

// also adds to the one effect of an act, so that neither may come about without the other.
func (a *act) also(more facts) *act {
	maps.Copy(a.effects[0], more)
	return a
}

func jobFact(state postoffice.JobState, lease int64) string {
	return fmt.Sprintf("%s, after %d leases", state, lease)
}

// mailName tells the mail that says how a job ended from other mail with that topic.
func mailName(item postoffice.Item) string {
	if item.Ref != "" {
		return "mail about " + item.Topic + " to " + item.To
	}
	return "mail " + item.Topic
}

func (s *site) noteTeam(o *office.Office, got facts) error {
	jobs, err := s.settledJobs(o)
	for _, job := range jobs {
		got.note("job "+job.Topic, jobFact(job.State, job.Lease))
	}
	lists, errLists := o.Lists(s.ctx, office.Operator(), office.Space{Name: "main"})
	for _, list := range lists {
		if list.Name != postoffice.Everybody {
			got.note("list "+list.Name, strings.Join(list.Members, " "))
		}
	}
	reserved, errReserved := o.Reservations(s.ctx, office.Operator(), postoffice.PathQuery{})
	for _, r := range reserved.Items {
		got.note("reserved "+r.Pattern, r.Seat)
	}
	return errors.Join(err, errLists, errReserved)
}

// settledJobs waits for a brief lease to run out, so that no fact depends on when it is read.
func (s *site) settledJobs(o *office.Office) ([]postoffice.Job, error) {
	page, err := o.Jobs(s.ctx, office.Operator(), postoffice.JobQuery{})
	for _, job := range page.Items {
		if job.State == postoffice.Taken && time.Until(job.LeaseUntil) <= briefLease {
			time.Sleep(briefLease)
			page, err = o.Jobs(s.ctx, office.Operator(), postoffice.JobQuery{})
		}
	}
	return page.Items, err
}

func (s *site) job(c *client.Client, topic string) (postoffice.Job, error) {
	page, err := c.Jobs(s.ctx, postoffice.JobQuery{})
	for _, job := range page.Items {
		if job.Topic == topic {
			return job, nil
		}
	}
	if err == nil {
		err = refusal.UnknownJob.New("there is no job %s", topic)
	}
	return postoffice.Job{}, err
}

// onJob is an act that a seat does to the job with a topic.
func onJob(seat, verb, topic string, effect facts, do func(*site, *client.Client, postoffice.Job) error) *act {
	return by(seat, fmt.Sprintf("%s %s as %s", verb, topic, seat), effect, func(s *site, c *client.Client) error {
		job, err := s.job(c, topic)
		if err != nil {
			return err
		}
		return do(s, c, job)
	})
}

func changeList(change postoffice.ListChange, members string) *act {
	return by("alice", "list "+members, facts{"list workers": members}, func(s *site, c *client.Client) error {
		return errorOf(c.Team("").ChangeList(s.ctx, "workers", change))
	})
}

func addJob(topic string, state postoffice.JobState, after ...string) *act {
	effect := facts{"job " + topic: jobFact(state, 0)}
	return by("alice", "add "+topic, effect, func(s *site, c *client.Client) error {
		n := client.NewJob{To: "@workers", Topic: topic, Key: topic, Text: []byte(topic)}
		for _, topic := range after {
			earlier, err := s.job(c, topic)
			if err != nil {
				return err
			}
			n.After = append(n.After, earlier.ID.Hex())
		}
		return errorOf(c.Team("").AddJob(s.ctx, n))
	})
}

// take is content, when it is retried, to find that the seat has the lease already.
func take(seat, topic string, lease int64) *act {
	effect := facts{"job " + topic: jobFact(postoffice.Taken, lease)}
	return onJob(seat, "take", topic, effect, func(s *site, c *client.Client, job postoffice.Job) error {
		if job.Lease == lease && job.Worker == seat {
			return nil
		}
		taken, err := c.TakeJob(s.ctx, longLease, 0)
		if err == nil && (taken == nil || taken.Lease != lease || string(taken.Payload) != topic) {
			return refusal.StaleLease.New("%s was not given under lease %d", topic, lease)
		}
		return err
	})
}

func loseLease(seat, topic string, lease int64) *act {
	effect := facts{"job " + topic: jobFact(postoffice.Open, lease)}
	return onJob(seat, "lose", topic, effect, func(s *site, c *client.Client, job postoffice.Job) error {
		_, err := c.RenewJob(s.ctx, client.Lease{Job: job.ID.Hex(), Number: lease}, briefLease)
		if err != nil && !errors.Is(err, refusal.StaleLease) { // as a retry may find
			return err
		}
		time.Sleep(briefLease)
		return errorOf(c.Job(s.ctx, job.ID.Hex())) // which frees it
	})
}

func finish(seat, topic string, lease int64) *act {
	effect := facts{"job " + topic: jobFact(postoffice.Done, lease), "mail about " + topic + " to alice": "UNREAD"}
	return onJob(seat, "finish", topic, effect, func(s *site, c *client.Client, job postoffice.Job) error {
		return errorOf(c.FinishJob(s.ctx, client.Lease{Job: job.ID.Hex(), Number: lease}, client.Result{}))
	})
}

func cancelJob(topic, worker string, lease int64) *act {
	effect := facts{"job " + topic: jobFact(postoffice.Cancelled, lease), "mail about " + topic + " to " + worker: "UNREAD"}
	return onJob("alice", "cancel", topic, effect, func(s *site, c *client.Client, job postoffice.Job) error {
		return errorOf(c.CancelJob(s.ctx, job.ID.Hex()))
	})
}

func reserve(seat string, patterns ...string) *act {
	effect, asked := facts{}, postoffice.Reserving{}
	for _, pattern := range patterns {
		effect["reserved "+pattern] = seat
		asked.Paths = append(asked.Paths, postoffice.Path{Project: "shop", Pattern: pattern})
	}
	return by(seat, "reserve "+patterns[0], effect, func(s *site, c *client.Client) error {
		return errorOf(c.Reserve(s.ctx, asked, longLease))
	})
}

func releasePath(seat, pattern string) *act {
	return by(seat, "release "+pattern, facts{"reserved " + pattern: ""}, func(s *site, c *client.Client) error {
		return errorOf(c.Release(s.ctx, postoffice.Releasing{Paths: []postoffice.Path{{Project: "shop", Pattern: pattern}}}))
	})
}
