package front

import (
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Flag declares a flag whose text parse turns into *value before cmd's work. Without the flag, value stays as it is.
func Flag[T any](a *App, cmd *cobra.Command, value *T, name, usage string, parse func(string) (T, error)) {
	typed := cmd.Flags().String(name, "", usage)
	a.Before(cmd, func() (err error) {
		if *typed != "" {
			*value, err = parse(*typed)
		}
		return err
	})
}

// naming lists the placeholders of flags that pick something out. Left empty, as by an unset variable,
// such a flag would pass for absent, and the command would act on something else.
var naming = []string{"id", "claim", "file", "folder", "seat", "space", "key", "time", "span", "MAP#N"}

// GuardFlags makes the command that args will run refuse the flags that it would misread:
// a second value where one is taken, an empty name, and a switch with its value after a space.
func GuardFlags(cmd *cobra.Command, args []string) error {
	guard := func(flag *pflag.Flag) {
		switch flag.Value.(type) {
		case pflag.SliceValue, *urls: // these add up
		default:
			flag.Value = &single{Value: flag.Value, flag: flag}
		}
	}
	cmd.LocalFlags().VisitAll(guard)
	cmd.InheritedFlags().VisitAll(guard)
	return checkSwitches(cmd, args)
}

// single is the value of a flag that takes one.
type single struct {
	pflag.Value
	flag  *pflag.Flag
	first *string
}

// Set quotes neither value in a refusal, as one may be a payload or a password.
func (s *single) Set(text string) error {
	name := s.flag.Name
	placeholder, _ := pflag.UnquoteUsage(s.flag)
	switch {
	case s.first != nil && text != *s.first:
		return refusal.Usage.New("--%s is given twice, and takes one value", name).
			WithHint("Give it once. For several, run the command once for each.")
	case strings.TrimSpace(text) == "" && slices.Contains(naming, placeholder):
		return refusal.Usage.New("--%s is empty", name).WithHint("Give it a value, or leave it out.")
	}
	s.first = &text
	return s.Value.Set(text)
}

// checkSwitches refuses "--contested false", which would turn the switch on and take the word for text.
func checkSwitches(cmd *cobra.Command, args []string) error {
	for i := 0; i+1 < len(args) && args[i] != "--"; i++ {
		name, isFlag := strings.CutPrefix(args[i], "--")
		flag, word := cmd.LocalFlags().Lookup(name), strings.ToLower(args[i+1])
		if isFlag && flag != nil && flag.Value.Type() == "bool" && (word == "true" || word == "false") {
			return refusal.Usage.New("--%s takes no value after a space", name).
				WithHint("Write --%s=%s. If that word is your text, put -- before it.", name, word)
		}
	}
	return nil
}
