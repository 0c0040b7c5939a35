---
image_import_public: false
image_import_site:
