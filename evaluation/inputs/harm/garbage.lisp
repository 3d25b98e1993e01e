;; Compiles at run time, collects garbage on two threads, and traps a division by zero.
(defun work (k)
  (loop repeat 10
        sum (nth 500 (sort (loop for i below 100000 collect (mod (* i i k) 65537)) #'<))))
(print (mapcar #'sb-thread:join-thread
               (loop for k in '(3 5) collect (sb-thread:make-thread #'work :arguments (list k)))))
(print (handler-case (/ 1d0 (read-from-string "0d0")) (division-by-zero () :trapped)))
