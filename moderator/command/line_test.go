package command

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSimilarCommandIsAtMostOneEditAway(t *testing.T) {
	for word, expected := range map[string]*Spec{
		"tseer": Steer, "stere": Steer, "seter": Steer, "teer": Steer, "stee": Steer, "xsteer": Steer, "steerr": Steer, "stear": Steer, "stéer": Steer,
		"tsere": nil, "eer": nil, "xxsteer": nil, "steerxx": nil, "sxxer": nil, "aks": nil,
	} {
		actual, _ := findSimilarCommand(word)
		assert.Same(t, expected, actual, word)
	}
}
