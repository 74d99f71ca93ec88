// Package migrations contains the database schema. A migration is a numbered SQL file in each dialect's directory, except for
// number 2, which also converts stored JSON and is written in Go. A released migration is never edited.
package migrations

import "embed"

// Files has one directory for each dialect. Both end at the same version.
//
//go:embed sqlite/*.sql postgres/*.sql
var Files embed.FS
