package front

import (
	"github.com/saipost/saipost/envelope/sailang/triage"
	"github.com/spf13/cobra"
)

// DictionaryFlag adds the flag whose value Profile takes.
func DictionaryFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("dictionary", "", "triage: a dictionary `file` to use instead of the built-in one")
}

// Profile loads a dictionary file, or for no name the built-in one.
func (a *App) Profile(dictionary string) (triage.Profile, error) {
	if dictionary == "" {
		return triage.Default(), nil
	}
	file, err := a.ReadFile(dictionary, triage.MaxDictionary)
	if err != nil {
		return triage.Profile{}, err
	}
	return triage.Load(file)
}
