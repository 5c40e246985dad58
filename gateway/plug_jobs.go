package gateway

type jobSettings struct{}

func (f *features) plugJobs() {}
