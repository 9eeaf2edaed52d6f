from crowd.models.annotators import Annotator, Profile
from crowd.models.answers import Answer, Trial
from crowd.models.collections import Collection
from crowd.models.conditions import Condition
from crowd.models.erasures import BackupErasure, Erasure
from crowd.models.feature_tables import FeatureTable
from crowd.models.history import Change, ConsentVersion
from crowd.models.items import Item
from crowd.models.lab import Invitation, Membership, Role
from crowd.models.model_tables import ModelTable
from crowd.models.new_items import NewItem
from crowd.models.pictures import Picture
from crowd.models.prolific import Payout, ProlificAccount, ProlificReport, Recruitment
from crowd.models.queries import Query
from crowd.models.registrations import Registration
from crowd.models.renewals import Renewal
from crowd.models.results import ItemFeatures, RunArrays, Tally
from crowd.models.runs import Run
from crowd.models.studies import Study
from crowd.models.upkeep import Duty, Notice
from crowd.models.users import AccountChange, ApiToken, User
from crowd.models.workers import Worker

__all__ = [
    "AccountChange",
    "Annotator",
    "Answer",
    "ApiToken",
    "BackupErasure",
    "Change",
    "Collection",
    "Condition",
    "ConsentVersion",
    "Duty",
    "Erasure",
    "FeatureTable",
    "Invitation",
    "Item",
    "ItemFeatures",
    "Membership",
    "ModelTable",
    "NewItem",
    "Notice",
    "Payout",
    "Picture",
    "Profile",
    "ProlificAccount",
    "ProlificReport",
    "Query",
    "Recruitment",
    "Registration",
    "Renewal",
    "Role",
    "Run",
    "RunArrays",
    "Study",
    "Tally",
    "Trial",
    "User",
    "Worker",
]
