package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"strings"

	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// ErrNewerSchema is returned by [Open] for a database that a later version has migrated.
var ErrNewerSchema = errors.New("the database was written by a newer waypost; run that version, or restore a snapshot from before the upgrade")

var forSQLite = strings.NewReplacer("BIGSERIAL", "INTEGER", "BYTEA", "BLOB")

// migrate applies the migrations that are missing. The caller keeps other nodes out.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect) error {
	migrations, err := readMigrations(dialect)
	if err != nil {
		return err
	}
	p, err := goose.NewProvider(dialect, db, nil, goose.WithGoMigrations(migrations...),
		goose.WithDisableGlobalRegistry(true), goose.WithTableName("schema_versions"))
	if err != nil {
		return err
	}
	current, latest, err := p.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > latest {
		return fmt.Errorf("schema version %d, but this program knows %d: %w", current, latest, ErrNewerSchema)
	}
	_, err = p.Up(ctx)
	return err
}

func readMigrations(dialect goose.Dialect) ([]*goose.Migration, error) {
	files, err := migrationFiles.ReadDir("migrations")
	if err != nil {
		return nil, err
	}
	var migrations []*goose.Migration
	for _, f := range files {
		version, err := goose.NumericComponent(f.Name())
		if err != nil {
			return nil, err
		}
		data, err := migrationFiles.ReadFile("migrations/" + f.Name())
		if err != nil {
			return nil, err
		}
		script := string(data)
		if dialect == goose.DialectSQLite3 {
			script = forSQLite.Replace(script)
		}
		up := func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, script)
			return err
		}
		migrations = append(migrations, goose.NewGoMigration(version, &goose.GoFunc{RunTx: up}, nil))
	}
	return migrations, nil
}
