# The variables come from the secret named waypost. Replicas must share the first three.
database_url: ${DATABASE_URL}
redis_url: ${REDIS_URL}
admin:
  token: ${WAYPOST_ADMIN_TOKEN}

log:
  format: json

providers:
  - name: primary
    api_keys: ["${OPENAI_API_KEY}"]
    model: ${OPENAI_MODEL}

channels:
  - name: telegram
    type: telegram
    token: ${TELEGRAM_BOT_TOKEN}
    allow: [] # sender ids
