package bot

import (
	"testing"

	"roundtable/rt"
)

func TestProjectAccessWithGuestRequiresAllowExternalUsers(t *testing.T) {
	b := &rt.Branch{
		BranchConfig: rt.BranchConfig{Location: rt.Location{Channel: "general"}, Revision: &rt.Revision{Project: "shop"}, AllowExternalUsers: true},
		Participants: []rt.ParticipantState{{TokenHash: "a guest's"}},
	}
	for _, allowExternalUsers := range []bool{true, false} {
		p := &projectRegistry{configured: []Project{{Name: "shop", Channels: []string{"general"}, AllowExternalUsers: allowExternalUsers}}}
		if _, err := p.getSource(t.Context(), b); (err == nil) != allowExternalUsers {
			t.Errorf("with outsiders = %v: %v", allowExternalUsers, err)
		}
	}
}
