package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// sessionConnector configures each connection with SET, because PgBouncer rejects unknown startup parameters.
type sessionConnector struct{ driver.Connector }

// Connect opens a connection with an idle transaction timeout of 4 s. Transactions do no other I/O, so an idle one
// belongs to a suspended replica, whose locks must be released before its leases expire.
func (c sessionConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.(driver.ExecerContext).ExecContext(ctx, `SET idle_in_transaction_session_timeout = '4s'`, nil); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// removeUnsupportedParameters removes from a URL the libpq parameters that the driver would send to the server as
// settings. It returns an error for a value that requires a security feature, since the driver implements neither.
func removeUnsupportedParameters(source string) (string, error) {
	address, query, _ := strings.Cut(source, "?")
	parameters, err := url.ParseQuery(query)
	if err != nil {
		return "", fmt.Errorf("parsing the parameters of the database URL: %w", err)
	}
	for _, name := range []string{"channel_binding", "gssencmode"} {
		for _, value := range parameters[name] {
			if value != "disable" && value != "prefer" {
				return "", fmt.Errorf("the URL parameter %s=%s is not supported: remove it, and set sslmode=verify-full to authenticate the server", name, value)
			}
		}
		parameters.Del(name)
	}
	return address + "?" + parameters.Encode(), nil
}
