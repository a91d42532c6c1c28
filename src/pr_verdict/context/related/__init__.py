"""The code outside a diff that is needed to judge it."""

from pr_verdict.context.related.code_search import CodeSearch, related_budget
from pr_verdict.context.related.selection import Excerpt

__all__ = ["CodeSearch", "Excerpt", "related_budget"]
