package front

import (
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// ShellWord quotes a word, if it needs that, for a command that is to be pasted.
func ShellWord(word string) string {
	if regexp.MustCompile(`^[\w./-]+$`).MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Repeated spells those of the named flags that cmd was given, each after a space.
func Repeated(cmd *cobra.Command, names ...string) string {
	var flags strings.Builder
	for _, name := range names {
		if flag := cmd.Flag(name); flag.Changed {
			flags.WriteString(" --" + name + " " + ShellWord(flag.Value.String()))
		}
	}
	return flags.String()
}

// SameOffice is the flags that a command which is to be pasted needs to reach the office that cmd did.
func SameOffice(cmd *cobra.Command) string { return Repeated(cmd, "home", "office", "tls-ca") }
