;;; newton-lsp.el --- USDA files with newton-lsp and Eglot  -*- lexical-binding: t -*-

;;; Commentary:

;; Emacs 29 or later.  Add to your init file: (load "/path/to/newton-lsp.el")

;;; Code:

(define-derived-mode usda-mode prog-mode "USDA"
  "Major mode for USD text layers."
  (setq-local comment-start "# " indent-tabs-mode nil tab-width 4)
  (modify-syntax-entry ?# "<")
  (modify-syntax-entry ?\n ">")
  (modify-syntax-entry ?: "_")
  (setq-local font-lock-defaults
              `((,(regexp-opt '("def" "over" "class" "variantSet" "rel" "uniform" "custom"
                                "prepend" "append" "delete")
                              'symbols)))))

(add-to-list 'auto-mode-alist '("\\.usda\\'" . usda-mode))
(add-hook 'usda-mode-hook #'eglot-ensure)

(defvar eglot-server-programs)
(with-eval-after-load 'eglot
  ;; To override the project's settings, add after "--stdio": :initializationOptions (:target "newton")
  (add-to-list 'eglot-server-programs '((usda-mode :language-id "usd") "newton-lsp" "--stdio")))

(provide 'newton-lsp)
;;; newton-lsp.el ends here
