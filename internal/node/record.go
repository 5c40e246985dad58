package node

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/waypost-gateway/waypost/internal/config"
	"github.com/waypost-gateway/waypost/store"
)

const recordTimeout = 5 * time.Second

// Record adds what an operator did on this host, without the admin API, to the record
// of actions. Failure is nil if it worked. A store that cannot take it costs only a warning.
func Record(ctx context.Context, c *config.Config, log *Log, a store.ActionDetails, failure error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	a.From, _ = os.Hostname() // or nothing
	if failure != nil {
		a.Error = fmt.Sprintf("%.*s", store.MaxActionText, log.Redact(failure.Error()))
	}
	db, err := OpenStore(ctx, c)
	if err == nil {
		defer db.Close()
		_, err = db.Write(ctx, "", func(tx *store.Tx) error { tx.AddAction(a); return nil })
	}
	if err != nil {
		log.WarnContext(ctx, "the action is only in this log", "verb", a.Verb, "target", a.Target, "error", err)
	}
}
