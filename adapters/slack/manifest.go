package slack

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	slackgo "github.com/slack-go/slack"

	"roundtable/moderator/command"
)

var requiredScopes = []string{
	"app_mentions:read", "channels:history", "channels:join", "channels:read", "chat:write", "chat:write.customize",
	"commands", "files:read", "files:write", "groups:history", "groups:read", "im:history", "users:read",
}

const manifestTemplate = `{
  "display_information": {
    "name": "Roundtable",
    "description": "AI participants debate a topic in a thread, and end with a decision record"
  },
  "features": {
    "app_home": {"home_tab_enabled": true, "messages_tab_enabled": true, "messages_tab_read_only_enabled": false},
    "bot_user": {"display_name": "roundtable", "always_online": true},
    "shortcuts": %[5]s,
    "slash_commands": [{
      "command": "/roundtable",%[1]s
      "description": "Start or steer a roundtable",
      "usage_hint": "a topic, or help",
      "should_escape": true
    }]
  },
  "oauth_config": {
    "scopes": {
      "bot": %[4]s
    }
  },
  "settings": {
    "socket_mode_enabled": %[3]t,
    "interactivity": {%[2]s
      "is_enabled": true
    },
    "event_subscriptions": {%[2]s
      "bot_events": ["app_home_opened", "app_mention", "message.channels", "message.groups", "message.im"]
    },
    "org_deploy_enabled": false,
    "token_rotation_enabled": false
  }
}
`

// BuildManifest returns the Slack app manifest as JSON: for Socket Mode if publicURL is empty, otherwise for HTTP delivery to
// publicURL/slack.
func BuildManifest(publicURL string) string {
	formatURLField := func(name string) string {
		if publicURL == "" {
			return ""
		}
		return fmt.Sprintf("\n      %q: %s,", name, marshalIndented(strings.TrimSuffix(publicURL, "/")+"/slack", 0))
	}
	var shortcuts []slackgo.Shortcut
	for _, s := range command.ListShortcuts() {
		shortcuts = append(shortcuts, slackgo.Shortcut{Type: slackgo.MessageShortcut, Name: s.Label, Description: s.Summary, CallbackID: s.Command})
	}
	return fmt.Sprintf(manifestTemplate, formatURLField("url"), formatURLField("request_url"), publicURL == "", marshalIndented(slices.Concat(requiredScopes, []string{groupScope}), 3), marshalIndented(shortcuts, 2))
}

func marshalIndented(v any, depth int) []byte {
	encoded, _ := json.MarshalIndent(v, strings.Repeat("  ", depth), "  ") // encoding strings cannot fail
	return encoded
}
