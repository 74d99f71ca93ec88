package store

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	_ "modernc.org/sqlite" // the driver

	"roundtable/rt"
)

// dialect contains the differences between SQLite and PostgreSQL. SQLite has one writer and one process, so it needs no locks or
// notifications.
type dialect struct {
	migrationDir string
	gooseDialect goose.Dialect
	gooseOptions []goose.ProviderOption
	// versionTableExistsQuery selects whether the table of applied migrations exists.
	versionTableExistsQuery string
	// skipLockedClause locks the rows of a SELECT and skips rows that are already locked.
	skipLockedClause string
	// instanceID distinguishes this process's notifications from other replicas'. It is empty on SQLite.
	instanceID string
	// sqlitePath is the database file. It is empty on PostgreSQL.
	sqlitePath string
	// dsn is the PostgreSQL URL passed to the driver. It is empty on SQLite.
	dsn string
}

const notifyChannel = "roundtable"

// IsPostgres reports whether source is a PostgreSQL URL rather than a file path.
func IsPostgres(source string) bool {
	return strings.HasPrefix(source, "postgres://") || strings.HasPrefix(source, "postgresql://")
}

func (db *DB) connect(source string) error {
	if IsPostgres(source) {
		return db.connectPostgres(source)
	}
	return db.connectSQLite(source)
}

func (db *DB) connectSQLite(path string) error {
	// The file contains private discussions, so it is created with owner-only permissions.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return err
	}
	dsn := "file:" + (&url.URL{Path: path}).EscapedPath() + "?_txlock=immediate&_pragma=busy_timeout(10000)"
	writer, err := sqlx.Open("sqlite", dsn+"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)")
	if err != nil {
		return err
	}
	reader, err := sqlx.Open("sqlite", dsn+"&_pragma=query_only(1)")
	if err != nil {
		return err
	}
	db.dialect = dialect{
		migrationDir: "sqlite", gooseDialect: goose.DialectSQLite3, sqlitePath: path,
		versionTableExistsQuery: `SELECT COUNT(*) > 0 FROM sqlite_schema WHERE name = 'goose_db_version'`,
	}
	db.writer, db.reader = newPool(writer, 1), newPool(reader, 4)
	return nil
}

func (db *DB) connectPostgres(source string) error {
	dsn, err := removeUnsupportedParameters(source)
	if err != nil {
		return err
	}
	config, err := pq.NewConfig(dsn)
	if err != nil {
		return err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 5*time.Second)
	connector, err := pq.NewConnectorConfig(config)
	if err != nil {
		return err
	}
	conn := sqlx.NewDb(sql.OpenDB(sessionConnector{connector}), "postgres")
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	db.dialect = dialect{
		migrationDir: "postgres", gooseDialect: goose.DialectPostgres, gooseOptions: []goose.ProviderOption{goose.WithSessionLocker(locker)},
		versionTableExistsQuery: `SELECT to_regclass('goose_db_version') IS NOT NULL`,
		skipLockedClause:        " FOR UPDATE SKIP LOCKED", instanceID: rand.Text(), dsn: dsn,
	}
	db.writer = newPool(conn, 12)
	db.reader = db.writer
	return nil
}

func newPool(db *sqlx.DB, size int) *connectionPool {
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return &connectionPool{DB: db}
}

// lockRoot locks the root of the tree that contains branch id, so that transactions that span branches cannot deadlock.
func (db *DB) lockRoot(s *session, id rt.BranchID) {
	if db.instanceID != "" {
		s.exec(`SELECT 1 FROM branches WHERE id = (SELECT root_id FROM branches WHERE id = ?) FOR NO KEY UPDATE`, id)
	}
}

// advisoryLock blocks until it acquires the transaction-scoped lock called name.
func (db *DB) advisoryLock(s *session, name string) {
	if db.instanceID != "" {
		s.exec(`SELECT pg_advisory_xact_lock(hashtext(?))`, name)
	}
}

// tryAdvisoryLock is the non-blocking advisoryLock. It reports whether it acquired the lock.
func (db *DB) tryAdvisoryLock(s *session, name string) bool {
	return db.instanceID == "" || queryRow[bool](s, `SELECT pg_try_advisory_xact_lock(hashtext(?))`, name)
}

type notifyPayload struct {
	InstanceID string `json:"instance_id"`
	Notification
}

// notifyReplicas queues the notifications of s for delivery to other replicas on commit.
func (db *DB) notifyReplicas(s *session) {
	if db.instanceID == "" {
		return
	}
	for _, notification := range s.notifications {
		s.exec(`SELECT pg_notify(?, ?)`, notifyChannel, s.encodeJSON(notifyPayload{db.instanceID, notification}))
	}
}

func (db *DB) startListener() error {
	if db.instanceID == "" {
		return nil
	}
	listener := pq.NewListener(db.dsn, 100*time.Millisecond, 2*time.Second, nil)
	db.notifications.listener = listener
	go func() {
		for n := range listener.Notify {
			var payload notifyPayload
			// n is nil after a reconnection, during which notifications may have been lost.
			if n == nil || json.Unmarshal([]byte(n.Extra), &payload) != nil {
				db.notifications.publish(Notification{TurnsReady: true, TurnRevoked: true, PostsPending: true, TimerChanged: true, TextPurged: true})
			} else if payload.InstanceID != db.instanceID {
				db.notifications.publish(payload.Notification)
			}
		}
	}()
	return listener.Listen(notifyChannel)
}
