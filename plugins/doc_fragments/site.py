# GNU General Public License v3.0 or later (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The option of every action that reaches a site."""


class ModuleDocFragment:
    DOCUMENTATION = """
options:
  site:
    description: The site in C(sites.yml), if that lists several.
    type: str
  chosen_site:
    description: Comes before O(site). Roles set this one, since even an omitted O(site) hides C(module_defaults).
    type: str
"""
