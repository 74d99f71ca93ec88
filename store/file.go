package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"roundtable/rt"
)

// LockDatabaseFile locks the SQLite file for this process until Close. It clears the turn leases that a previous process left on
// platforms, so those turns restart immediately. It is a no-op on PostgreSQL, which supports multiple replicas.
func (db *DB) LockDatabaseFile(ctx context.Context, platforms []rt.Platform) (err error) {
	if db.sqlitePath == "" {
		return nil
	}
	if db.lockFile, err = db.acquireFileLock(); err != nil {
		return err
	}
	return db.runTransaction(ctx, func(s *session) error {
		for _, platform := range platforms {
			s.exec(`UPDATE turns SET lease_expires_at = 0 WHERE platform = ?`, platform)
		}
		return nil
	})
}

// acquireFileLock locks a separate file, because closing a second descriptor of the database would release SQLite's own locks.
func (db *DB) acquireFileLock() (*os.File, error) {
	path, err := filepath.EvalSymlinks(db.sqlitePath)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path+"-lock", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return file, nil
	} else if errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("another roundtable is already serving %s: stop it first, or use PostgreSQL to run several", db.sqlitePath)
	}
	return nil, errors.Join(err, file.Close())
}

// Backup writes a consistent snapshot of a SQLite database to the new file destination. Concurrent writes are allowed.
func (db *DB) Backup(ctx context.Context, destination string) error {
	if db.sqlitePath == "" {
		return errors.New("backup copies a SQLite file; for PostgreSQL, use pg_dump")
	}
	file, err := os.OpenFile(destination, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	// SQLite does not sync the copy itself.
	_, err = db.writer.ExecContext(ctx, `VACUUM INTO ?`, file.Name())
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(destination))
	}
	return nil
}
