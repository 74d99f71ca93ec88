package slackfake

import (
	"encoding/json"
	"slices"
	"strings"

	"roundtable/internal/testutil/chat"
)

// HomeChannel is the Location.Channel of the message that represents a published Home tab.
const HomeChannel = "(home)"

// OpenHome opens the app's tab with the name tab, "home" or "messages".
func (s *Slack) OpenHome(user, tab string) {
	s.t.Helper()
	s.performAction(func() []delivery {
		if s.options.Manifest != "" && !slices.Contains(s.events, "app_home_opened") {
			return nil
		}
		return s.newEvent(s.ensureChannel("@"+user), object{"type": "app_home_opened", "user": s.ensureUser(user).id, "tab": tab, "ts": s.newTimestamp()}, nil)
	})
}

// SetMembers sets the members of the channel called name to users. By default every user is a member.
func (s *Slack) SetMembers(name string, users ...string) {
	s.withLock(func() { s.ensureChannel(name).members = append([]string{botName}, users...) })
}

// MakeGuest restricts user to the channels of which user is a member.
func (s *Slack) MakeGuest(user string) { s.withLock(func() { s.ensureUser(user).isGuest = true }) }

func (s *Slack) listUserChannels(c apiRequest) (object, error) {
	u := s.users.byID[c.Get("user")]
	if u == nil {
		return nil, newAPIError("user_not_found")
	}
	channels := []object{}
	for channelType := range strings.SplitSeq(c.Get("types"), ",") {
		kind := map[string]string{"public_channel": "channels", "private_channel": "groups"}[channelType]
		if !s.useScope(kind + ":read") {
			return nil, newAPIError("missing_scope")
		}
		for id, ch := range s.channels.byID {
			if _, err := s.getVisibleChannel(id); err == nil && ch.kind == kind && (ch.members == nil || slices.Contains(ch.members, u.name)) {
				channels = append(channels, object{"id": id, "name": ch.name})
			}
		}
	}
	return object{"channels": channels}, nil
}

// homeNode is a block of a Home tab, or one of its elements. Text is a string or a text object.
type homeNode struct {
	Type, URL string
	Text      json.RawMessage
	Elements  []homeNode
}

func (r *blockParser) renderHomeNode(node homeNode) (text string) {
	switch node.Type {
	case "header":
		return r.parseLabel("header", new(decodeJSON[textObject](r, node.Text)), 150) + "\n"
	case "section":
		return r.parseLabel("section", new(decodeJSON[textObject](r, node.Text)), maxTextObjectLength) + "\n"
	case "text", "link":
		text = decodeJSON[string](r, node.Text)
		r.checkCondition(text != "" && (node.Type == "link") == (node.URL != ""), "a %s element has the text %q and the url %q", node.Type, text, node.URL)
		return text
	}
	r.checkCondition(strings.HasPrefix(node.Type, "rich_text") && len(node.Elements) > 0, "a Home tab has a %q with %d elements", node.Type, len(node.Elements))
	for _, child := range node.Elements {
		text += r.renderHomeNode(child)
	}
	return strings.TrimSuffix(text, "\n") + "\n"
}

func (s *Slack) publishView(c apiRequest) (object, error) {
	r := blockParser{slack: s}
	request := decodeJSON[struct {
		UserID string `json:"user_id"`
		View   struct {
			Type   string
			Blocks []homeNode
		}
	}](&r, c.body)
	u := s.users.byID[request.UserID]
	r.checkCondition(u != nil && request.View.Type == "home", "user_id is %q and the view's type is %q", request.UserID, request.View.Type)
	r.checkRange("blocks", len(request.View.Blocks), 1, 100)
	text := ""
	for _, block := range request.View.Blocks {
		text += r.renderHomeNode(block)
	}
	if r.firstError != "" {
		return nil, newValidationError("invalid_arguments", "%s", r.firstError)
	}
	s.log.PutMessage(chat.Message{ID: "home-" + u.id, Location: chat.Location{Channel: HomeChannel}, Recipient: u.name, Text: text})
	return object{"view": object{"type": "home"}}, nil
}
