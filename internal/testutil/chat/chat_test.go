package chat_test

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"roundtable/internal/testutil/chat"
	"roundtable/internal/testutil/discordfake"
	"roundtable/internal/testutil/slackfake"
)

// The fake fails this test if it detects a protocol violation.
func TestTruncatedRequestIsNeitherStoredNorAViolation(t *testing.T) {
	slack, discord := slackfake.New(t, slackfake.Options{}), discordfake.New(t, discordfake.Options{})
	for _, c := range []struct {
		platform                      chat.Platform
		url, contentType, partialBody string
	}{
		{slack, slack.APIURL() + "chat.postMessage", "application/x-www-form-urlencoded", "token=" + slackfake.BotToken + "&channel=" + slack.ChannelID("general") + "&text=hel"},
		{slack, slack.APIURL() + "views.open", "application/json", `{"trigger_id":`},
		{discord, discord.URL() + "/api/v9/channels/" + discord.ChannelID("general") + "/messages", "application/json", `{"content":"hel`},
	} {
		target, _ := url.Parse(c.url)
		conn, err := net.Dial("tcp", target.Host)
		require.NoError(t, err)
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: %s\r\nContent-Length: 999\r\n\r\n%s", target.Path, target.Host, c.contentType, c.partialBody)
		_ = conn.(*net.TCPConn).CloseWrite()
		_, _ = io.Copy(io.Discard, conn) // blocks until the fake closes the connection
		conn.Close()
		if messages, _ := c.platform.WaitForMessages(t.Context(), func([]chat.Message) bool { return true }); len(messages) > 0 {
			t.Errorf("%s stored %+v", target.Path, messages)
		}
	}
}
