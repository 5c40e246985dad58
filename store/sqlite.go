package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

const (
	sqliteFile    = "waypost.db"
	sqliteReaders = 4
	sqlitePragmas = "_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
		"&_pragma=temp_store(MEMORY)&_txlock=immediate"
)

// ErrInUse is returned by [Open] when a gateway has the SQLite file.
var ErrInUse = errors.New("a running gateway is using this data_dir")

// sqlite has one connection that writes and a few that read. Each keeps its statements prepared.
type sqlite struct {
	db              *sql.DB
	gateway         *flock.Flock
	conns           []*sqliteConn
	writer, readers chan *sqliteConn
}

func openSQLite(ctx context.Context, o Options) (database, error) {
	path, err := createPrivate(o.Dir)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: sqlitePragmas}).String())
	if err != nil {
		return nil, err
	}
	s := &sqlite{db: db, gateway: flock.New(path + ".lock")}
	if err := s.prepare(ctx, path, o); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), s.close())
	}
	return s, nil
}

// createPrivate makes the file before SQLite would, so that only its owner can read it and its log.
func createPrivate(dir string) (string, error) {
	path, err := filepath.Abs(filepath.Join(dir, sqliteFile))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// An existing file is not opened: closing it would drop this process's locks on it.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return path, nil
	} else if err != nil {
		return "", err
	}
	return path, f.Close()
}

func (s *sqlite) prepare(ctx context.Context, path string, o Options) (err error) {
	if o.Exclusive {
		if ours, err := s.gateway.TryLock(); err != nil {
			return err
		} else if !ours {
			return ErrInUse
		}
	}
	migrating := flock.New(path + ".migrate")
	if _, err := migrating.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer migrating.Close()
	if err := migrate(ctx, s.db, goose.DialectSQLite3); err != nil {
		return err
	}
	if s.writer, err = s.connect(ctx, 1); err != nil {
		return err
	}
	s.readers, err = s.connect(ctx, sqliteReaders)
	return err
}

func (s *sqlite) connect(ctx context.Context, n int) (chan *sqliteConn, error) {
	pool := make(chan *sqliteConn, n)
	for range n {
		conn, err := s.db.Conn(ctx)
		if err != nil {
			return nil, err
		}
		c := &sqliteConn{conn: conn, pool: pool, prepared: map[string]*sql.Stmt{}}
		s.conns = append(s.conns, c)
		pool <- c
	}
	return pool, nil
}

func (s *sqlite) committers() int { return 1 }

func (s *sqlite) begin(ctx context.Context, write bool) (transaction, time.Time, error) {
	pool, begin := s.readers, "BEGIN"
	if write {
		pool, begin = s.writer, "BEGIN IMMEDIATE"
	}
	select {
	case c := <-pool:
		if err := c.exec(begin, nil); err != nil {
			pool <- c
			return nil, time.Time{}, err
		}
		c.open = true
		return c, time.Now(), nil
	case <-ctx.Done():
		return nil, time.Time{}, ctx.Err()
	}
}

func (s *sqlite) close() error {
	var errs []error
	for _, c := range s.conns {
		for _, stmt := range c.prepared {
			errs = append(errs, stmt.Close())
		}
		errs = append(errs, c.conn.Close())
	}
	return errors.Join(append(errs, s.db.Close(), s.gateway.Close())...)
}

// A sqliteConn runs its statements without a context: they wait for no
// network, and the driver would start a goroutine to watch each.
type sqliteConn struct {
	conn     *sql.Conn
	pool     chan *sqliteConn
	prepared map[string]*sql.Stmt
	open     bool
}

func (c *sqliteConn) statement(query string) (*sql.Stmt, error) {
	if stmt, ok := c.prepared[query]; ok {
		return stmt, nil
	}
	// To SQLite, $2 is a name, numbered by where it first appears; ?2 is a position.
	stmt, err := c.conn.PrepareContext(context.Background(), strings.ReplaceAll(query, "$", "?"))
	if err == nil {
		c.prepared[query] = stmt
	}
	return stmt, err
}

// lock has nothing to do, as there is one writer at a time.
func (c *sqliteConn) lock(string) {}

func (c *sqliteConn) exec(query string, args []any) error {
	stmt, err := c.statement(query)
	if err == nil {
		_, err = stmt.ExecContext(context.Background(), args...)
	}
	return err
}

func (c *sqliteConn) query(query string, args []any, each func(scanner) error) error {
	stmt, err := c.statement(query)
	if err != nil {
		return err
	}
	rows, err := stmt.QueryContext(context.Background(), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (c *sqliteConn) commit() error {
	err := c.exec("COMMIT", nil)
	c.open = err != nil
	return err
}

func (c *sqliteConn) rollback() {
	if c.open {
		_ = c.exec("ROLLBACK", nil) // fails only where SQLite has rolled back by itself
	}
	c.pool <- c
}
