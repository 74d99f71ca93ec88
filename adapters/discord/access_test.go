package discord_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roundtable/adapters/discord"
	"roundtable/rt"
)

func TestFilterReadableAppliesRolesOverwritesAndThreadMembership(t *testing.T) {
	t.Parallel()
	// 66560 is View Channel and Read Message History. Role 1 is @everyone. Users 11 and 12 have role 2, and 11 is in thread 30.
	responses := map[string]string{
		"/users/@me": `{"id":"9"}`, "/applications/@me": `{"id":"9"}`,
		"/guilds/1": `{"id":"1","owner_id":"99","roles":[{"id":"1","permissions":"66560"},{"id":"2","permissions":"0"}]}`,
		"/guilds/1/channels": `[{"id":"20","guild_id":"1"},{"id":"21","guild_id":"1","permission_overwrites":[
			{"id":"1","type":0,"allow":"0","deny":"1024"},{"id":"2","type":0,"allow":"1024","deny":"0"}]}]`,
		"/guilds/1/members/11": `{"roles":["2"]}`, "/guilds/1/members/12": `{"roles":["2"]}`, "/guilds/1/members/13": `{"roles":[]}`,
		"/channels/30/thread-members/11": `{}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response, isKnown := responses[strings.TrimPrefix(r.URL.Path, "/api/v9")]
		if !isKnown {
			w.WriteHeader(http.StatusNotFound)
			response = `{"code":10007,"message":"Unknown Member"}`
		}
		_, _ = io.WriteString(w, response)
	}))
	defer server.Close()
	adapter, err := discord.New(t.Context(), discord.Config{Token: "dummy", APIURL: server.URL, Guilds: []string{"1"}})
	require.NoError(t, err)

	branches := []*rt.Branch{
		{BranchConfig: rt.BranchConfig{Location: rt.Location{Channel: "20"}}},
		{BranchConfig: rt.BranchConfig{Location: rt.Location{Channel: "21"}}},
		{BranchConfig: rt.BranchConfig{Location: rt.Location{Channel: "20", Thread: "30"}, Private: true}},
		{BranchConfig: rt.BranchConfig{Location: rt.Location{Channel: "404"}}},
	}
	for userID, expected := range map[string][]*rt.Branch{"11": branches[:3], "12": branches[:2], "13": branches[:1]} {
		readable, err := adapter.FilterReadable(t.Context(), rt.Person{Workspace: "1", ID: userID}, branches)
		require.NoError(t, err)
		assert.Equal(t, expected, readable, userID)
	}
}
