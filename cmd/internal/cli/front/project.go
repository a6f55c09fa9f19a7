package front

import (
	"fmt"

	"github.com/saipost/saipost/cmd/internal/project"
	"github.com/spf13/cobra"
)

// SpaceFlag declares --space for Calls, and returns the space that a command is to work in.
// A seat's default is its own. With no seat it is that of the project here, which is then named.
func (a *App) SpaceFlag(cmd *cobra.Command, usage string) *string {
	space := cmd.Flags().String("space", "", usage)
	a.Before(cmd, func() (err error) {
		if *space == "" && a.Seat == "" {
			*space, err = a.projectSpace()
		}
		return err
	})
	return space
}

func (a *App) projectSpace() (string, error) {
	registry, err := project.ReadRegistry(a.folder)
	if err != nil || len(registry.Projects) == 0 {
		return "", err
	}
	here, err := project.Find("")
	if err != nil {
		return "", err
	}
	binding, found := registry.Around(here)
	if !found {
		a.Remark("in the space main, as this folder is in no project")
		return "", nil
	}
	a.Remark(fmt.Sprintf("in the space %s, of the project in %s", binding.Space, binding.Folder()))
	return binding.Space, nil
}
