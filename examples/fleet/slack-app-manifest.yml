# At api.slack.com/apps, choose Create New App, then From a manifest, and paste this. Install the app to your workspace,
# and invite it to the channel. Its Bot User OAuth Token is SLACK_BOT_TOKEN. Padwork polls, so the app needs no server.
display_information:
  name: Padwork
  description: Turns a message that mentions it into a ticket, and reports back in the thread.
features:
  bot_user:
    display_name: padwork
    always_online: false
oauth_config:
  scopes:
    bot:
      - channels:history
      - groups:history # only for a private channel
      - chat:write
settings:
  org_deploy_enabled: false
  socket_mode_enabled: false
  token_rotation_enabled: false
