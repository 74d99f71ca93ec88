package reply

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCutSeverity(t *testing.T) {
	for _, prefix := range []string{"[major] ", "**[Major]** ", "(MAJOR): ", "major: ", "**Major:** ", "Major - ", "`[major]` "} {
		severity, text := CutSeverity(prefix + "`a.go:1` leaks")
		assert.Equal(t, []string{"major", "`a.go:1` leaks"}, []string{string(severity), text}, prefix)
	}
	for _, finding := range []string{"Major versions differ", "Critical-path code is slow", "[critical|major|minor] a.go:1", "[minor]"} {
		severity, text := CutSeverity(finding)
		assert.Equal(t, []string{"", finding}, []string{string(severity), text})
	}
}

func TestTypedFindingBecomesAMarkerLine(t *testing.T) {
	text, problem := ReviewForm.Decode(`{"text":"Read.","findings":[{"location":"a.go:1-3","problem":"It leaks.","fix":"Close it.","severity":"major"}],"position":"A leak.","verdict":"fail"}`)
	require.Empty(t, problem)
	assert.Equal(t, []string{"[major] a.go:1-3 It leaks. Fix: Close it."}, ParseMarkers(text).Claims)
}
