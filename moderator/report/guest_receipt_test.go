package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/rt"
)

func TestReceiptListsOnlyCitationsNotFound(t *testing.T) {
	receipt := newReceipt(&rt.Reply{Citations: []rt.Citation{{Path: "a.go", StartLine: 1, Found: true}, {Path: "b.go", StartLine: 2, Problem: "no such file"}}})
	assert.Equal(t, []string{"b.go:2 not found: no such file"}, receipt.CitationsNotFound)
}
