package moderator

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"roundtable/moderator/command"
)

func TestEveryCommandHasTheHandlersOfItsKind(t *testing.T) {
	for _, spec := range append([]*command.Spec{command.ShowSummary}, command.ListSpecs()...) {
		kind := spec.Kind
		assert.NotZero(t, kind, "kind of %s", spec.Name)
		assert.Equal(t, kind == command.KindCreate, spec.Creates != 0, "Creates of %s", spec.Name)
		assert.Equal(t, kind == command.KindMutation || kind == command.KindExport, mutationHandlers[spec] != nil, "mutation handler of %s", spec.Name)
		assert.Equal(t, kind == command.KindBranchQuery || kind == command.KindScopedQuery, branchQueryHandlers[spec] != nil, "branch query handler of %s", spec.Name)
		assert.Equal(t, kind == command.KindChannelQuery || kind == command.KindScopedQuery, channelQueryHandlers[spec] != nil, "channel query handler of %s", spec.Name)
	}
}
