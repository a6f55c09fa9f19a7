package measure

import (
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"
)

// Machine is where a report was made.
type Machine struct {
	CPU    string `json:"cpu,omitempty"` // on Linux
	Cores  int    `json:"cores"`
	System string `json:"system"`
	Go     string `json:"go"`
}

// ThisMachine describes the one that the program runs on.
func ThisMachine() Machine {
	info, _ := os.ReadFile("/proc/cpuinfo") // a report is of use without it
	_, model, _ := strings.Cut(string(info), "model name\t: ")
	model, _, _ = strings.Cut(model, "\n")
	return Machine{model, runtime.GOMAXPROCS(0), runtime.GOOS + "/" + runtime.GOARCH, runtime.Version()}
}

// Report is a whole run.
type Report struct {
	Machine Machine `json:"machine"`
	Quick   bool    `json:"quick"`
	Rows    []Row   `json:"rows"`
}

// WriteTable writes Markdown.
func (r Report) WriteTable(w io.Writer) error {
	lines := []string{fmt.Sprintf("%d cores of %s, %s, %s", r.Machine.Cores, r.Machine.CPU, r.Machine.System, r.Machine.Go)}
	if r.Quick {
		lines = append(lines, "A quick run: its trials are too short to trust.")
	}
	lines = append(lines, "", "| Work | Ours | Against | Result (range) | Target |", "|---|---|---|---|---|")
	for _, row := range r.Rows {
		lines = append(lines, row.String())
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

// String is a line of the table.
func (r Row) String() string {
	against, result, target := "", number(r.Result.Median), ""
	if r.Against != nil {
		against = r.Against.String() + ", " + r.Against.Name
	}
	if r.Result.Trials > 1 {
		result += fmt.Sprintf(" (%s to %s)", number(r.Result.Low), number(r.Result.High))
	}
	if r.Target.AtLeast > 0 {
		target = "at least " + number(r.Target.AtLeast)
	} else if r.Target.AtMost > 0 {
		target = "at most " + number(r.Target.AtMost)
	}
	if r.Missed {
		target += ": **missed**"
	}
	return "| " + strings.Join([]string{r.Work, r.Ours.String(), against, result, target}, " | ") + " |"
}

func (f Figure) String() string { return strings.TrimSpace(number(f.Median) + " " + f.Unit) }

// number keeps three digits, and whole numbers whole.
func number(value float64) string {
	if value >= 100 {
		value = math.Round(value)
	} else {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64) // which was just formatted
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
