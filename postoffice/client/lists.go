package client

import (
	"context"

	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// Team is the lists of one project, and the jobs that are added for them.
// A list that the project lacks is looked for in the space main, which all seats share.
type Team struct {
	client *Client
	space  op.InSpace
}

// Team returns that of a space. Empty means the seat's project, or main if it has none.
func (c *Client) Team(space string) Team { return Team{c, op.InSpace{Space: space}} }

// Lists returns every list that can be named, postoffice.Everybody last.
func (t Team) Lists(ctx context.Context) ([]postoffice.List, error) {
	lists, err := call(ctx, t.client, op.ListLists, t.space)
	return lists.Items, err
}

// List returns one list. Its name may start with @.
func (t Team) List(ctx context.Context, name string) (postoffice.List, error) {
	members, err := call(ctx, t.client, op.GetList, op.ListName{InSpace: t.space, Name: name})
	return members.List, err
}

// ChangeList makes, changes or deletes a list. It gives new members the keys of the list's unfinished jobs,
// if it has them; see [Client.ShareJobKeys].
func (t Team) ChangeList(ctx context.Context, name string, change postoffice.ListChange) (postoffice.List, error) {
	in := op.ListChange{ListName: op.ListName{InSpace: t.space, Name: name}, ListChange: change}
	list, err := call(ctx, t.client, op.ChangeList, in)
	if err == nil && len(change.Add) > 0 {
		_, err = t.client.ShareJobKeys(ctx)
	}
	return list, err
}
