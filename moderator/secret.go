package moderator

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"roundtable/rt"
)

// NewSecret returns a random invitation code or guest token, prefixed with id and valid only for that branch.
func NewSecret(id rt.BranchID) string { return string(id) + "-" + strings.ToLower(rand.Text()) }

// ParseSecret returns the branch ID in secret and the hash that the branch stores.
func ParseSecret(secret string) (id rt.BranchID, hash string) {
	secret = strings.TrimSpace(secret)
	sum := sha256.Sum256([]byte(secret))
	branch, _, _ := strings.Cut(secret, "-")
	return rt.BranchID(branch), hex.EncodeToString(sum[:])
}
