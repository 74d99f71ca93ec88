package bot

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"roundtable/bot/relay"
	"roundtable/bot/turns"
	"roundtable/rt"
)

func TestOnlyATransientChannelLookupErrorIsRetryable(t *testing.T) {
	b := &rt.Branch{BranchConfig: rt.BranchConfig{Location: rt.Location{Platform: "test", Channel: "general"}, Revision: &rt.Revision{Project: "shop"}}}
	cause := errors.New("the lookup failed")
	for lookupErr, expected := range map[error]bool{
		cause: true,
		&relay.Error{Kind: relay.Transient, RetryAfter: time.Second, Err: cause}: true,
		&relay.Error{Kind: relay.Unreachable, Err: cause}:                        false,
	} {
		p := &projectRegistry{
			configured: []Project{{Name: "shop", Channels: []string{"general"}}},
			platforms:  map[rt.Platform]PlatformBinding{"test": {IsExternallyShared: func(context.Context, rt.Location) (bool, error) { return false, lookupErr }}},
		}
		_, err := p.getSource(t.Context(), b)
		failure, classified := errors.AsType[*turns.Failure](err)
		if _, isUserErr := errors.AsType[rt.UserError](err); !isUserErr || (classified && failure.Retryable) != expected {
			t.Errorf("%#v: actual %#v", lookupErr, err)
		}
	}
}

func TestMissingProjectErrorSuggestsReassign(t *testing.T) {
	_, err := new(projectRegistry).getSource(t.Context(), &rt.Branch{BranchConfig: rt.BranchConfig{Revision: &rt.Revision{Project: "shop"}}})
	if err == nil || !strings.HasSuffix(err.Error(), "the project shop. If it was renamed, a moderator can use: reassign shop NEW") {
		t.Errorf("actual %v", err)
	}
}
