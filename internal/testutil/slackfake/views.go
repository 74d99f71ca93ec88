package slackfake

import (
	"encoding/json"
	"slices"
	"time"
	"unicode/utf8"

	"roundtable/internal/testutil/chat"
)

// trigger allows the bot to open one modal within 3 seconds.
type trigger struct {
	user      *user
	location  chat.Location
	expiresAt time.Time
	used      bool
}

type form struct {
	chat.Message
	view   object
	inputs []input
}

func (s *Slack) newTrigger(sender *user, location chat.Location) string {
	id := s.newID("trigger-")
	s.triggers[id] = &trigger{user: sender, location: location, expiresAt: time.Now().Add(ackTimeout)}
	return id
}

func (s *Slack) openView(c apiRequest) (object, error) {
	var request struct {
		Trigger string `json:"trigger_id"`
		View    struct {
			Type                 string
			Title, Submit, Close *textObject
			Blocks               json.RawMessage
			Metadata             string `json:"private_metadata"`
			Callback             string `json:"callback_id"`
		}
	}
	if err := json.Unmarshal(c.body, &request); err != nil {
		return nil, newValidationError("invalid_arguments", "%v", err)
	}
	t, view := s.triggers[request.Trigger], request.View
	switch {
	case t == nil:
		return nil, newValidationError("invalid_trigger_id", "%q", request.Trigger)
	case t.used:
		return nil, newValidationError("exchanged_trigger_id", "it has been used")
	case time.Now().After(t.expiresAt) && s.options.AllowUnacknowledged:
		return nil, newAPIError("expired_trigger_id")
	case time.Now().After(t.expiresAt):
		return nil, newValidationError("expired_trigger_id", "it is over 3 s old")
	case len(c.body) > 250_000:
		return nil, newValidationError("view_too_large", "%d bytes", len(c.body))
	}

	r := blockParser{slack: s, isModal: true}
	r.checkCondition(view.Type == "modal", "the view's type is %q", view.Type)
	r.parseBlocks(view.Blocks)
	r.checkRange("blocks", r.blockCount, 1, 100)
	title := r.parseLabel("title", view.Title, 24)
	if view.Submit != nil || len(r.inputs) > 0 {
		r.parseLabel("submit", view.Submit, 24)
	}
	if view.Close != nil {
		r.parseLabel("close", view.Close, 24)
	}
	r.checkLength("private_metadata", view.Metadata, 0, 3000)
	r.checkLength("callback_id", view.Callback, 0, 255)
	if r.firstError != "" {
		return nil, newValidationError("invalid_arguments", "%s", r.firstError)
	}

	t.used = true
	f := &form{Message: chat.Message{ID: s.newID("V"), Location: t.location, Recipient: t.user.name, FormTitle: title, Text: r.text()}, inputs: r.inputs}
	f.view = object{"id": f.ID, "type": "modal", "blocks": view.Blocks, "private_metadata": view.Metadata, "callback_id": view.Callback}
	s.forms[f.ID] = f
	s.log.PutMessage(f.Message)
	return object{"view": f.view}, nil
}

// SubmitForm submits formMessage with values. The form closes unless the bot returns errors or sends no acknowledgement.
func (s *Slack) SubmitForm(user string, formMessage chat.Message, values ...string) bool {
	s.t.Helper()
	var f *form
	ack, acknowledged := s.performAction(func() []delivery {
		if f = s.forms[formMessage.ID]; f == nil || f.Recipient != user || len(values) != len(f.inputs) {
			s.t.Fatalf("slackfake: %s has no open form %s with %d fields", user, formMessage.ID, len(values))
		}
		state := object{}
		for i, in := range f.inputs {
			if values[i] == "" || utf8.RuneCountInString(values[i]) > maxTextObjectLength {
				s.t.Fatalf("slackfake: a field takes 1 to %d characters", maxTextObjectLength)
			}
			state[in.blockID] = object{in.actionID: object{"type": "plain_text_input", "value": values[i]}}
		}
		payload := s.newInteraction("view_submission", user, f.Location)
		payload["view"] = mergeObjects(f.view, object{"state": object{"values": state}})
		return []delivery{{kind: interactive, payload: payload}}
	})
	if !acknowledged {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(ack) == 0 {
		delete(s.forms, f.ID)
		s.log.DeleteMessage(f.ID)
		return true
	}
	var response struct {
		Action string `json:"response_action"`
		Errors map[string]string
	}
	if json.Unmarshal(ack, &response) != nil || response.Action != "errors" || len(response.Errors) == 0 {
		s.reportViolation("a submission was answered with %s", ack)
	}
	rendered := f.Message
	for block, text := range response.Errors {
		if text == "" || !slices.ContainsFunc(f.inputs, func(in input) bool { return in.blockID == block }) {
			s.reportViolation("the form error %q under %q is empty, or names no input block", text, block)
		}
		rendered.Text += "\n" + text
	}
	s.log.PutMessage(rendered)
	return true
}
