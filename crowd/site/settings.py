import os
from pathlib import Path

from crowd.site import environment
from crowd.site.data_folder import open_data_folder

DATA_DIR, SECRET_KEY = open_data_folder()
PUBLIC_URL = environment.read_public_url()
BROKER_URL = os.environ.get("TERCET_BROKER_URL", "")
OFFSITE_REPOSITORY, OFFSITE_PASSWORD = environment.read_offsite()
# The tests point this at their stand-in.
PROLIFIC_URL = os.environ.get("TERCET_PROLIFIC_URL") or "https://api.prolific.com"
# By medium.
FEATURE_MODELS = {
    "image": os.environ.get("TERCET_FEATURE_MODEL", ""),
    "text": os.environ.get("TERCET_TEXT_FEATURE_MODEL", ""),
}
RESERVATION_SECONDS = environment.read_integer("TERCET_HOLD_SECONDS", default=600, lowest=1, highest=86_400)
# At 5 a worker gets a quarter of a core that it shares. At 19 it gets 1%, even while it holds a study's lock.
WORKER_NICENESS = environment.read_integer("TERCET_WORKER_NICENESS", default=5, lowest=0, highest=19)

DEBUG = False
ALLOWED_HOSTS = environment.list_allowed_hosts(PUBLIC_URL)
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
# Cookies ignore the port, so other Django sites on localhost would overwrite the default names.
SESSION_COOKIE_NAME = "tercet_session"
CSRF_COOKIE_NAME = "tercet_csrf"

INSTALLED_APPS = [
    "crowd",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "crowd.site.middleware.limit_request_size",
    "crowd.site.middleware.set_content_policy",
    "crowd.site.repeated_forms.act_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "crowd.web.login_detour.guide_through_login",
    "crowd.web.simulated_files.mark_names",
]
if PUBLIC_URL.startswith("https:"):
    MIDDLEWARE.insert(0, "crowd.site.middleware.assume_https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # These two ask to bind subdomains and browsers' built-in lists, which only the domain's owner may decide.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
ROOT_URLCONF = "crowd.site.urls"
WSGI_APPLICATION = "crowd.site.wsgi.application"

DATABASES = {"default": environment.read_database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 100_000}}}
TIME_ZONE = "UTC"
USE_I18N = False

AUTH_USER_MODEL = "crowd.User"
AUTHENTICATION_BACKENDS = ["crowd.web.passwords.ThrottledBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "studies"
PASSWORD_RESET_TIMEOUT = 24 * 3600
SENDS_EMAIL = bool(_email := environment.read_email(PUBLIC_URL))
vars().update(_email)

# The wheel carries templates/, static/ and the manual inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent.parent
_IN_WHEEL = (_PACKAGE / "static").is_dir()
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [] if _IN_WHEEL else [_PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "libraries": {"tercet": "crowd.web.filters"},
        },
    }
]
MANUAL_ROOT = _PACKAGE if _IN_WHEEL else _PACKAGE.parent
STATIC_URL = "/static/"
_EXPLORER = ("explorer", _PACKAGE.parent / "tercet" / "reports" / "explorer")
STATICFILES_DIRS = [_EXPLORER] if _IN_WHEEL else [_EXPLORER, _PACKAGE.parent / "static"]
WHITENOISE_USE_FINDERS = True

MEDIA_ROOT = DATA_DIR / "images"
FILE_UPLOAD_HANDLERS = ["crowd.site.upload_handler.ClosedFileUploadHandler"]
DATA_UPLOAD_MAX_NUMBER_FILES = 20_000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_100

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "crowd.api.authentication.ResearcherAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "crowd.api.negotiation.IgnoreAcceptHeader",
    "EXCEPTION_HANDLER": "crowd.api.errors.reply_to_error",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Tercet",
    "DESCRIPTION": "Researchers send `Authorization: Token T`, with a token from their account page.",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enums", "crowd.api.schema.add_examples"],
    "ENUM_NAME_OVERRIDES": {
        "RunStatus": "crowd.models.Run.Status",
        "AnnotatorStatus": "crowd.models.Annotator.Status",
    },
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"class": "crowd.site.logs.DiscreetFormatter", "format": "%(asctime)s %(levelname)s %(message)s"}
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}},
}
