package gateway

type upkeepSettings struct{}

func (f *features) plugUpkeep(Options) {}
