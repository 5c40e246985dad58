package fault

import (
	"bytes"
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// committed is PostgreSQL's answer to a COMMIT that it has applied.
var committed = []byte("C\x00\x00\x00\x0bCOMMIT\x00")

// A proxy stands before PostgreSQL. While it is cutting, some commits are applied and their answers lost.
type proxy struct {
	addr    string
	cutting atomic.Bool
	cuts    atomic.Int64
}

func (w *world) startProxy() {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(w.t)
	w.proxy.addr = listener.Addr().String()
	var all sync.WaitGroup
	w.t.Cleanup(func() { listener.Close(); all.Wait() })
	all.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			all.Go(func() { w.forward(client) })
		}
	})
}

func (w *world) forward(client net.Conn) {
	var upstream sync.WaitGroup
	defer upstream.Wait()
	defer client.Close()
	server, err := net.Dial("tcp", w.postgres.Addr)
	if err != nil {
		return
	}
	defer server.Close()
	upstream.Go(func() { io.Copy(server, client); server.Close() })
	for buffer := make([]byte, 32<<10); ; {
		n, err := server.Read(buffer)
		if w.proxy.cutting.Load() && bytes.Contains(buffer[:n], committed) && w.oneIn(3) {
			w.proxy.cuts.Add(1)
			return
		}
		if _, failed := client.Write(buffer[:n]); failed != nil || err != nil {
			return
		}
	}
}
