package slack

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	slackgo "github.com/slack-go/slack"

	"roundtable/moderator/command"
	"roundtable/rt"
)

// request is a user input whose text is still Slack markup. Key is Slack's trigger ID, except for requestMessage.
type request struct {
	command.Input
	kind requestKind
	// targetMessage is the message that a shortcut was invoked on.
	targetMessage sourceMessage
	// fileLookupTimestamp is the timestamp of a mention whose event had no files, although the message may have some.
	fileLookupTimestamp string
}

type requestKind int

const (
	requestIgnored requestKind = iota
	requestCommand
	requestMessage
	requestClick
	requestShortcut
	requestSubmission
	requestHome
)

func (a *Adapter) newLocation(channel, thread string) rt.Location {
	return rt.Location{Platform: Platform, Workspace: a.identity.TeamID, Channel: channel, Thread: thread}
}

func newPerson(team, id, name string) rt.Person {
	return rt.Person{Platform: Platform, Workspace: team, ID: id, Name: name}
}

func (a *Adapter) parseSlashCommand(c slackgo.SlashCommand) request {
	if c.Command == "" {
		return request{} // Slack's ssl_check request
	}
	return request{kind: requestCommand, Input: command.Input{
		Key: c.TriggerID, Actor: newPerson(c.TeamID, c.UserID, c.UserName),
		Location: a.newLocation(c.ChannelID, ""), ReplyTo: c.ResponseURL, Text: c.Text,
	}}
}

// eventBody and interactionBody declare only the fields in use, so that a block which the library cannot decode does not discard
// user input.
type eventBody struct {
	Challenge string
	Event     struct {
		messageBody
		Type, Subtype, Channel, User, Team, TS, Tab string

		Thread   string `json:"thread_ts"`
		UserTeam string `json:"user_team"`
		BotID    string `json:"bot_id"`
		EventTS  string `json:"event_ts"`
		Edited   *struct{}
	}
}

// userMessageSubtypes lists the subtypes of a new message from a user.
var userMessageSubtypes = []string{"", "thread_broadcast", "file_share", "me_message"}

// blankThreadReply is the ThreadReply of a reply that has only files, because an empty string means a mention without text.
const blankThreadReply = " "

// parseEvent converts body to a request. The app_mention and message events of one mention produce the same input.
func (a *Adapter) parseEvent(body eventBody) request {
	e := body.Event
	if e.Type == "app_home_opened" {
		return a.parseHomeEvent(body)
	}
	if e.Type != "message" && e.Type != "app_mention" || !slices.Contains(userMessageSubtypes, e.Subtype) ||
		e.BotID != "" || e.User == "" || e.User == a.identity.UserID || e.Edited != nil {
		return request{}
	}
	in := command.Input{
		Key: e.Channel + ":" + e.TS, Actor: newPerson(cmp.Or(e.UserTeam, e.Team), e.User, ""), Location: a.newLocation(e.Channel, e.Thread),
	}
	in.Files = e.listFiles()
	text := strings.TrimSpace(e.Text + e.renderEmbedded())
	switch firstToken := markupTokenPattern.FindStringSubmatch(text); {
	case firstToken != nil && firstToken[1] == "@"+a.identity.UserID && strings.HasPrefix(text, firstToken[0]):
		in.Text = strings.TrimLeft(text[len(firstToken[0]):], ":,")
	case e.Thread != "" && (text != "" || len(in.Files) > 0):
		in.ThreadReply = cmp.Or(text, blankThreadReply)
	default:
		return request{}
	}
	r := request{kind: requestMessage, Input: in}
	// Only the first of a mention's two events is processed, and app_mention can omit the files.
	if e.Type == "app_mention" && len(e.Files) == 0 {
		r.fileLookupTimestamp = e.TS
	}
	return r
}

type interactionBody struct {
	Type        slackgo.InteractionType
	Trigger     string `json:"trigger_id"`
	ResponseURL string `json:"response_url"`
	Callback    string `json:"callback_id"`
	Message     sourceMessage
	Channel     struct{ ID string }
	User        struct {
		ID, Username string
		Team         string `json:"team_id"`
	}
	Actions []struct {
		ID     string `json:"action_id"`
		Value  string
		Option struct{ Value string } `json:"selected_option"`
	}
	View struct {
		Metadata string `json:"private_metadata"`
		State    struct {
			Values map[string]map[string]struct{ Value string }
		}
	}
}

func (a *Adapter) parseInteraction(payload []byte) (request, error) {
	var body interactionBody
	if err := json.Unmarshal(payload, &body); err != nil {
		return request{}, err
	}
	in := command.Input{Key: body.Trigger, Actor: newPerson(body.User.Team, body.User.ID, body.User.Username)}
	switch {
	case body.Type == slackgo.InteractionTypeBlockActions && len(body.Actions) > 0:
		element := body.Actions[0]
		action, thread := element.ID, element.Value
		if menuThread, isMenu := strings.CutPrefix(element.ID, menuActionPrefix); isMenu {
			action, thread = element.Option.Value, menuThread
		}
		in.Action, in.Location, in.ReplyTo = action, a.newLocation(body.Channel.ID, thread), body.ResponseURL
		return request{kind: requestClick, Input: in}, nil
	case body.Type == slackgo.InteractionTypeMessageAction:
		in.Command, in.Location, in.ReplyTo = body.Callback, a.newLocation(body.Channel.ID, body.Message.Thread), body.ResponseURL
		in.Files = body.Message.listFiles()
		return request{kind: requestShortcut, Input: in, targetMessage: body.Message}, nil
	case body.Type == slackgo.InteractionTypeViewSubmission:
		var state formState
		if err := json.Unmarshal([]byte(body.View.Metadata), &state); err != nil {
			return request{}, err
		}
		in.Action, in.Location, in.ReplyTo = state.Action, state.Location, state.ReplyTo
		for _, name := range state.Fields {
			in.Values = append(in.Values, command.ArgValue{Name: name, Text: body.View.State.Values[name][fieldActionID].Value})
		}
		return request{kind: requestSubmission, Input: in}, nil
	}
	return request{}, nil
}
