// Package store persists all state in SQLite or PostgreSQL. The SQL is shared; dialect.go contains the differences.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"

	"roundtable/rt"
)

// ErrNotFound is returned for a branch that does not exist.
var ErrNotFound = errors.New("not found")

// ErrCorruptBranch indicates a non-retryable failure in one branch's stored data or mutation.
var ErrCorruptBranch = errors.New("corrupt branch")

// DB is an open database.
type DB struct {
	// Logger reports the rows that a query skips because they cannot be decoded. The default is slog.Default().
	Logger *slog.Logger
	// TurnLeaseTTL is the time after the last heartbeat at which another worker may reclaim a turn, and LeaderLeaseTTL the same
	// for a LeaderJob. The defaults are 5 s and 6 s. Set them before first use; renewal intervals are fractions of them.
	TurnLeaseTTL, LeaderLeaseTTL time.Duration

	// SchemaVersion is the last applied migration, or 0 before first use. SupportedSchemaVersion is the last known one.
	SchemaVersion, SupportedSchemaVersion int

	dialect
	reader, writer *connectionPool
	logCache       logCache
	notifications  notificationBus
	// lockFile is the file locked by LockDatabaseFile, or nil.
	lockFile *os.File
	worker   atomic.Pointer[registeredWorker]
}

// Open connects to source, a postgres:// URL or a SQLite path, and migrates its schema.
func Open(ctx context.Context, source string) (*DB, error) {
	return openDatabase(source, func(db *DB) error {
		if err := db.migrateSchema(ctx); err != nil {
			return err
		}
		return db.startListener()
	})
}

// OpenUnmigrated is Open without migrations, for use while an older bot version runs. It supports only GetBranch, ReadLog and
// Backup.
func OpenUnmigrated(ctx context.Context, source string) (*DB, error) {
	return openDatabase(source, func(db *DB) error {
		_, err := db.loadSchemaVersions(ctx)
		return err
	})
}

func openDatabase(source string, initialize func(*DB) error) (*DB, error) {
	db := &DB{Logger: slog.Default(), TurnLeaseTTL: TurnLeaseTTL, LeaderLeaseTTL: 6 * time.Second}
	db.Subscribe(context.Background(), db.logCache.handleNotification)
	if err := db.connect(source); err != nil {
		return nil, err
	}
	if err := initialize(db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Close closes all connections and releases the file lock.
func (db *DB) Close() error {
	if db.lockFile != nil {
		defer db.lockFile.Close()
	}
	return errors.Join(db.notifications.close(), db.reader.Close(), db.writer.Close())
}

// Ping checks that the database is reachable.
func (db *DB) Ping(ctx context.Context) error { return db.reader.PingContext(ctx) }

// connectionPool caches one prepared statement per query.
type connectionPool struct {
	*sqlx.DB
	prepared sync.Map // by query
}

func (p *connectionPool) prepare(ctx context.Context, query string) (*sqlx.Stmt, error) {
	if stmt, ok := p.prepared.Load(query); ok {
		return stmt.(*sqlx.Stmt), nil
	}
	stmt, err := p.PreparexContext(ctx, p.Rebind(query))
	if err == nil {
		p.prepared.Store(query, stmt)
	}
	return stmt, err
}

// session runs statements, inside tx if it is non-nil. After the first error all calls are no-ops, so callers check err once per
// sequence of statements.
type session struct {
	ctx  context.Context
	pool *connectionPool
	tx   *sqlx.Tx
	err  error
	db   *DB

	now time.Time
	// unpreparedQueries are prepared on the pool after the transaction releases its connection.
	unpreparedQueries []string
	notifications     []Notification
	lockedBranches    []*rt.Branch
	afterCommit       []func()
}

func (db *DB) newReadSession(ctx context.Context) *session {
	return &session{ctx: ctx, pool: db.reader, db: db, now: time.Now()}
}

func (s *session) prepareStatement(query string) *sqlx.Stmt {
	if s.err != nil {
		return nil
	}
	var stmt *sqlx.Stmt
	if s.tx == nil {
		stmt, s.err = s.pool.prepare(s.ctx, query)
	} else if cached, ok := s.pool.prepared.Load(query); ok {
		stmt = s.tx.StmtxContext(s.ctx, cached)
	} else {
		s.unpreparedQueries = append(s.unpreparedQueries, query)
		stmt, s.err = s.tx.PreparexContext(s.ctx, s.tx.Rebind(query))
	}
	return stmt
}

// exec runs query and reports whether it affected any row.
func (s *session) exec(query string, args ...any) bool {
	stmt := s.prepareStatement(query)
	if s.err != nil {
		return false
	}
	var result sql.Result
	if result, s.err = stmt.ExecContext(s.ctx, args...); s.err != nil {
		return false
	}
	var rows int64
	rows, s.err = result.RowsAffected()
	return rows > 0
}

func queryRows[T any](s *session, query string, args ...any) (found []T) {
	if stmt := s.prepareStatement(query); s.err == nil {
		s.err = stmt.SelectContext(s.ctx, &found, args...)
	}
	return found
}

// queryRow returns the first row, or the zero value if there is none.
func queryRow[T any](s *session, query string, args ...any) (first T) {
	if found := queryRows[T](s, query, args...); len(found) > 0 {
		return found[0]
	}
	return first
}

// runTransaction runs work in one transaction and publishes its notifications after the commit.
func (db *DB) runTransaction(ctx context.Context, work func(*session) error) (err error) {
	tx, err := db.writer.BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	s := &session{ctx: ctx, pool: db.writer, tx: tx, db: db, now: time.Now()}
	defer func() {
		_ = tx.Rollback()
		if p := recover(); p != nil {
			// A failed statement returns zero values that can cause a panic, so s.err takes precedence over ErrCorruptBranch.
			err = cmp.Or(s.err, fmt.Errorf("%w: panic: %v\n%s", ErrCorruptBranch, p, debug.Stack()))
		}
	}()
	err = work(s)
	if s.err != nil {
		return s.err
	}
	if err != nil {
		return err
	}
	s.saveBranches()
	if db.notifyReplicas(s); s.err != nil {
		return s.err
	}
	if err := tx.Commit(); err != nil {
		// On PostgreSQL the commit may have succeeded despite err, and the listener ignores this process's notifications.
		if db.instanceID != "" {
			db.notifications.publish(s.notifications...)
		}
		return err
	}
	for _, run := range s.afterCommit {
		run()
	}
	db.notifications.publish(s.notifications...)
	for _, query := range s.unpreparedQueries {
		_, _ = db.writer.prepare(ctx, query) // a failure only makes the query slower
	}
	return nil
}

func toUnixMicros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func fromUnixMicros(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros)
}
