package upkeep

import (
	"context"

	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/store"
)

// Erase cancels a person's open turns and removes their data, as [store.Store.Erase] says.
// It tells them nothing. After an error, calling it again finishes the work.
func Erase(ctx context.Context, host *turn.Host, person store.PersonID) error {
	return host.Store.Erase(ctx, person, store.Eraser{
		Write:  host.Write,
		Cancel: func(tx *store.Tx, t store.Turn) { turn.Cancel(tx, t, store.Erased) },
	})
}
