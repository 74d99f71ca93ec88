// The least Bolt app that answers /roundtable, over Socket Mode. It stores nothing.
// Usage: app.cjs SLACK_API_URL
const { App } = require("@slack/bolt");

const app = new App({
  token: process.env.SLACK_BOT_TOKEN,
  appToken: process.env.SLACK_APP_TOKEN,
  socketMode: true,
  clientOptions: { slackApiUrl: process.argv[2] },
});

app.command("/roundtable", async ({ ack }) => {
  await ack();
});

app.start();
