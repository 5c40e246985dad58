package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
)

// A sqliteConn talks to the driver itself: the one writer bounds the gateway's
// rate, and should not spend its time on the bookkeeping of database/sql. Its
// statements have no context, as they wait for no network.
type sqliteConn struct {
	conn     driver.Conn
	pool     chan *sqliteConn
	prepared map[string]sqliteStmt
	open     bool
	bound    []driver.NamedValue
}

type sqliteStmt interface {
	io.Closer
	driver.StmtExecContext
	driver.StmtQueryContext
}

// bind returns a query's statement, with its arguments in c.bound.
func (c *sqliteConn) bind(query string, args []any) (sqliteStmt, error) {
	c.bound = c.bound[:0]
	for i, arg := range args {
		v, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return nil, err
		}
		c.bound = append(c.bound, driver.NamedValue{Ordinal: i + 1, Value: v})
	}
	if c.prepared[query] == nil {
		// To SQLite, $2 is a name, numbered by where it first appears; ?2 is a position.
		stmt, err := c.conn.Prepare(strings.ReplaceAll(query, "$", "?"))
		if err != nil {
			return nil, err
		}
		c.prepared[query] = stmt.(sqliteStmt)
	}
	return c.prepared[query], nil
}

// lock has nothing to do, as there is one writer at a time.
func (c *sqliteConn) lock(string) {}

func (c *sqliteConn) exec(query string, args []any) error {
	stmt, err := c.bind(query, args)
	if err == nil {
		_, err = stmt.ExecContext(context.Background(), c.bound)
	}
	clear(c.bound)
	return err
}

func (c *sqliteConn) query(query string, args []any, each func(scanner) error) error {
	stmt, err := c.bind(query, args)
	if err != nil {
		return err
	}
	rows, err := stmt.QueryContext(context.Background(), c.bound)
	if err != nil {
		return err
	}
	defer rows.Close()
	row := make(sqliteRow, len(rows.Columns()))
	for err == nil {
		if err = rows.Next(row); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = each(&row)
		}
	}
	return err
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

type sqliteRow []driver.Value

func (r *sqliteRow) Scan(into ...any) error {
	for i, v := range *r {
		if s, ok := into[i].(sql.Scanner); ok {
			if err := s.Scan(v); err != nil {
				return err
			}
			continue
		}
		to := reflect.ValueOf(into[i]).Elem()
		n, isInt := v.(int64)
		text, isText := v.(string)
		switch data, isBlob := v.([]byte); {
		case isText && to.Kind() == reflect.String:
			to.SetString(text)
		case isInt && to.CanInt():
			to.SetInt(n)
		case isInt && to.Kind() == reflect.Bool:
			to.SetBool(n != 0)
		case isBlob && to.Kind() == reflect.Slice:
			to.SetBytes(data)
		default:
			return fmt.Errorf("column %d is a %T, and cannot be read as a %s", i+1, v, to.Type())
		}
	}
	return nil
}
