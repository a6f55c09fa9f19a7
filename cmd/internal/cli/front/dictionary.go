package front

import (
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/spf13/cobra"
)

// DictionaryFlag adds the flag whose value Profile takes.
func DictionaryFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("dictionary", "", "triage: a dictionary `file` to use instead of the built-in one")
}

// Profile loads a dictionary file, or for no name the built-in one.
func (a *App) Profile(dictionary string) (sailang.Profile, error) {
	if dictionary == "" {
		return sailang.DefaultProfile(), nil
	}
	file, err := a.ReadFile(dictionary, sailang.MaxDictionary)
	if err != nil {
		return sailang.Profile{}, err
	}
	return sailang.LoadProfile(file)
}
