package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// nobody runs PostgreSQL, which refuses to run as root.
const nobody = 65534

// startPostgres starts a server with the default settings, under which every commit waits for the disk.
func (b *bench) startPostgres() (_ *process, url string, _ error) {
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
		if found == nil {
			return nil, "", errors.New("PostgreSQL is not installed")
		}
		initdb = slices.Max(found)
	}
	dir, dirErr := os.MkdirTemp(b.dir, "postgres-")
	port, portErr := freePort()
	if err := errors.Join(dirErr, portErr); err != nil {
		return nil, "", err
	}
	setUp := b.command(dir, initdb, "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
	server := b.command(dir, filepath.Join(filepath.Dir(initdb), "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "")
	endWith(server, syscall.SIGQUIT)
	if os.Geteuid() == 0 {
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return nil, "", err
		}
		setUp.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		server.SysProcAttr = setUp.SysProcAttr
	}
	if said, err := setUp.CombinedOutput(); err != nil {
		return nil, "", fmt.Errorf("initdb: %w\n%s", err, said)
	}
	p, err := b.start(server, logs("ready to accept connections"))
	return p, "postgres://postgres@127.0.0.1:" + port + "/postgres?sslmode=disable", err
}

// startRedis starts a server with AOF on.
func (b *bench) startRedis() (_ *process, url string, _ error) {
	dir, dirErr := os.MkdirTemp(b.dir, "redis-")
	port, portErr := freePort()
	if err := errors.Join(dirErr, portErr); err != nil {
		return nil, "", err
	}
	server := b.command(dir, "redis-server", "--bind", "127.0.0.1", "--port", port, "--appendonly", "yes", "--save", "")
	p, err := b.start(server, logs("Ready to accept connections"))
	return p, "redis://127.0.0.1:" + port, err
}
