"""Finds credentials in text and masks them. Whatever brings text in from git or GitHub calls this."""

from pr_verdict.credentials.found import Credential
from pr_verdict.credentials.masks import MASK, credentials_in, mask_all, masked, with_masks

__all__ = ["MASK", "Credential", "credentials_in", "mask_all", "masked", "with_masks"]
