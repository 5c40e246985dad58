package gateway

import (
	"github.com/waypost-gateway/waypost/gateway/internal/upkeep"
	"github.com/waypost-gateway/waypost/internal/snapshot"
)

type upkeepSettings = upkeep.Config

func (f *features) plugUpkeep(o Options) {
	janitor := upkeep.NewJanitor(f.host)
	f.configurers = append(f.configurers, func(s Settings) { janitor.Configure(s.Upkeep) })
	f.loops = append(f.loops, janitor.Run)
	f.commands.Add(upkeep.SnapshotCommand(snapshot.Shelf{Store: o.Store.Location(), ConfigFile: o.ConfigFile}))
}
