package setup

import (
	"fmt"
	"slices"
	"strings"
)

// next lists what is left to the user: above all the trust that setup never grants for them.
func (j *job) next(at layout, plan Plan) []string {
	steps := []string{}
	say := func(step string) { steps = append(steps, step) }
	if len(plan.Changes) > 0 {
		say("Restart " + j.Host.Title() + " if it is running.")
	}
	switch {
	case j.Undo && j.Host == Codex && len(plan.Changes) > 0 && len(plan.Seats) > 0:
		say("Codex may ask you to trust the remaining hooks again, in /hooks.")
	case j.Undo:
	case j.Host == Claude && !j.User:
		say("Start claude in this project, trust the folder, and approve the MCP server " + plan.Server + " when it asks.")
	case j.Host == Codex && !j.User:
		say("Start codex in this project and trust the folder, then trust the saipost hooks in /hooks. Until then it runs none.")
	case j.Host == Codex:
		say("Start codex and trust the saipost hooks in /hooks. Until then it runs none.")
	case j.Host == Gemini:
		say("Start gemini and trust the folder if it asks: it starts no MCP server in one that is not trusted.")
	}
	if len(plan.Seats) > 1 {
		example := j.Seat
		if j.Undo {
			example = plan.Seats[0]
		}
		start := string(j.Host)
		if j.Host == Codex {
			start += " --no-daemon" // its shared server keeps the environment of whoever started it
		}
		say(fmt.Sprintf("The seats %s share these settings. Start each session as one of them: SAIPOST_ONLY=%s %s",
			strings.Join(plan.Seats, ", "), example, start))
	}
	if j.Undo {
		return steps
	}
	if j.Host == Gemini && len(plan.Seats) == 1 {
		say("Start it as `SAIPOST_SEAT=" + j.Seat + " gemini`, so that saipost commands in the agent's shell act as its seat.")
	}
	if own, err := j.Host.userLayout(); err == nil && !j.User && own.hooks == at.hooks {
		say(at.hooks + " holds your own settings, so these hooks run in every project.")
	}
	return append(steps, slices.Compact(j.warnings)...)
}

// warnOfJSON notes what in a file would keep the host from running the seat's entries.
func (j *job) warnOfJSON(d *document) {
	if d.marked && j.Host != Claude {
		j.warnings = append(j.warnings, fmt.Sprintf("Save %s without its byte order mark, which %s cannot read.", d.path, j.Host.Title()))
	}
	if j.Host == Claude && d.literal("/disableAllHooks") == "true" {
		j.warnOfHooksOff(d.file, "disableAllHooks")
	}
	if j.Host == Gemini && d.literal("/hooksConfig/enabled") == "false" {
		j.warnOfHooksOff(d.file, "hooksConfig.enabled")
	}
}

func (j *job) warnOfHooksOff(f *file, setting string) {
	j.warnings = append(j.warnings, fmt.Sprintf("The setting %s in %s turns hooks off. Until you change it, new mail is not announced.", setting, f.path))
}
