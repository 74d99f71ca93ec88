package slack

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"roundtable/bot/relay"
)

const (
	remediationInvite        = "Invite the bot to the channel with `/invite @roundtable`, or use a public channel. It cannot post in direct messages between people."
	remediationThread        = "The thread was deleted or locked. Start a new roundtable in the channel."
	remediationChannelClosed = "The channel is archived or restricts posting. Use another channel, or ask a Slack admin to open this one."
	remediationToken         = "Ask the bot's operator to reinstall the Slack app and update SLACK_BOT_TOKEN."
	remediationScope         = "Ask the bot's operator to update the Slack app from `roundtable manifest slack` and reinstall it."
	remediationAccess        = "The workspace is keeping the app out, by its network or sign-in policy. Ask a Slack admin."
	remediationQuota         = "The workspace has used up its message allowance. Ask a Slack admin."
)

// classifyError wraps err in a *relay.Error. An error after which the message may have been posted stays unclassified.
func (a *Adapter) classifyError(err error) error {
	if _, classified := errors.AsType[*relay.Error](err); classified || err == nil {
		return err
	}
	if rateLimitErr, ok := errors.AsType[*slackgo.RateLimitedError](err); ok {
		return &relay.Error{Kind: relay.Transient, RetryAfter: rateLimitErr.RetryAfter, Err: err}
	}
	switch status, _ := errors.AsType[slackgo.StatusCodeError](err); status.Code {
	case http.StatusTooManyRequests:
		return &relay.Error{Kind: relay.Transient, RetryAfter: time.Second, Err: err}
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		return &relay.Error{Kind: relay.Rejected, Err: err}
	}
	// Strip the URL from the error: a response_url or an upload URL is a credential.
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}

	code := extractErrorCode(err)
	if isAuthErrorCode(code) {
		err = fmt.Errorf("SLACK_BOT_TOKEN was refused: %w", err)
		a.markTokenRevoked(err)
		return &relay.Error{Kind: relay.Unauthorized, Remediation: remediationToken, Err: err}
	}
	switch code {
	case "", "fatal_error", "internal_error", "service_unavailable":
		return err
	case "ratelimited", "rate_limited":
		return &relay.Error{Kind: relay.Transient, RetryAfter: time.Second, Err: err}
	case "request_timeout", "team_added_to_org", "external_channel_migrating", "update_failed":
		return &relay.Error{Kind: relay.Transient, Err: err}
	case "message_not_found", "cant_update_message", "edit_window_closed":
		return &relay.Error{Kind: relay.Missing, Err: err}
	case "channel_not_found", "not_in_channel":
		return &relay.Error{Kind: relay.Unreachable, Remediation: remediationInvite, Err: err}
	case "thread_not_found", "cannot_reply_to_message", "restricted_action_thread_locked":
		return &relay.Error{Kind: relay.Unreachable, Remediation: remediationThread, Err: err}
	case "is_archived", "is_inactive", "ekm_access_denied", "access_denied", "no_permission":
		return &relay.Error{Kind: relay.Unreachable, Remediation: remediationChannelClosed, Err: err}
	case "missing_scope":
		return &relay.Error{Kind: relay.Unauthorized, Remediation: remediationScope, Err: err}
	case "accesslimited", "org_login_required", "team_access_not_granted", "two_factor_setup_required":
		return &relay.Error{Kind: relay.Unauthorized, Remediation: remediationAccess, Err: err}
	case "message_limit_exceeded":
		return &relay.Error{Kind: relay.Unauthorized, Remediation: remediationQuota, Err: err}
	}
	if strings.HasPrefix(code, "restricted_action") {
		return &relay.Error{Kind: relay.Unreachable, Remediation: remediationChannelClosed, Err: err}
	}
	return &relay.Error{Kind: relay.Rejected, Err: err}
}

// extractErrorCode returns the Slack API error code in err, or "" if there is none.
func extractErrorCode(err error) string {
	response, _ := errors.AsType[slackgo.SlackErrorResponse](err)
	return response.Err
}

func isAuthErrorCode(code string) bool {
	return slices.Contains([]string{"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type"}, code)
}

func isAppTokenError(err error) bool {
	return isAuthErrorCode(extractErrorCode(err)) || extractErrorCode(err) == "missing_scope"
}
